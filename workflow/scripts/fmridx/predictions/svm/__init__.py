"""The two-step paper's classifier: an RBF SVM on features chosen one at a time."""
