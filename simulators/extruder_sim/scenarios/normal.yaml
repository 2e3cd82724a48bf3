description: An hour of steady production.
duration_s: 3600
