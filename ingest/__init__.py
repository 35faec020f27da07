"""The write path: readers, extractors, entity resolution and the pipeline that joins them."""
