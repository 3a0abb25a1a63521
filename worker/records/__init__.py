"""A build's bill of materials and provenance statement, for the service and for `hipship build`."""
