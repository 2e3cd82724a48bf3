"""Flow from tables: training on weighed runs, steady-state predictions, and material laws."""
