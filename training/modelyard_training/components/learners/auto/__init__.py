"""The component that searches for a good model within a time budget."""
