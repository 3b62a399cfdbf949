"""The steps of `wakeline eval`."""
