"""Integer tasks on the shared trainer: task loading, model sizing, training, and evaluation."""
