"""The vector view: which texts are pending, and how their vectors are stored and searched."""
