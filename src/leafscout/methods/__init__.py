"""The recipes: typed settings in `recipe.py`, free of torch, and the network beside it."""
