"""Every way of sizing a model, judged by the decoder on one corpus."""
