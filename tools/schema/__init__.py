"""Makes C, headers and catalogues from the schemas in src/. docs/schema.md gives the format."""
