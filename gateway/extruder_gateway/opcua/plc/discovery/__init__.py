"""From a PLC's address space to a draft config."""
