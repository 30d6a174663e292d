"""The bar of a running job."""
