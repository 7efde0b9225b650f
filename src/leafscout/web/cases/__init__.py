"""Cases that growers send to an adviser: their store, and their export as a data set."""
