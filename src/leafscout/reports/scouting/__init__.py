"""The scouting report: what was found in a folder of photos, where, how bad, and since when."""
