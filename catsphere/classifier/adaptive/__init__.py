"""The default classifier: leave-one-out terms in one non-negative additive model."""
