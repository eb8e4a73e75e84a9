"""From sound to tied HMM states: cepstra, forced alignment and decision trees."""
