"""Frame archives and mixture models on disk: our `.npz` files, and Kaldi's formats."""
