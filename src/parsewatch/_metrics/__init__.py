"""Where counts are kept: the catalogue, the stores, and the ledger that bounds them."""
