"""Order statistics, histograms and correlations."""

__all__: list[str] = []
