"""What the pipelines compare with: DTW, span proposal, pose templates and the search index."""
