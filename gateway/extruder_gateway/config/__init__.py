"""The YAML config and the model files it names, validated."""
