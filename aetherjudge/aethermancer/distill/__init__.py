"""Distil the reranker into a cheap model: export the beam's candidate plans, label them, and train.

The reranker is called the oracle here, and a trained model a student.
"""
