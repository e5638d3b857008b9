"""The HTTP API and the memory panel. `kgmem serve` runs them."""
