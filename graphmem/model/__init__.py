"""Values, stored records, times, names and the ontology. Everything else builds on these."""
