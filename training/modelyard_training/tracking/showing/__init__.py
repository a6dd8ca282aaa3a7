"""The store's contents, in the shapes that the pages, the SDK and spreadsheets take. Nothing here writes."""
