"""Flow and tube: the part of the cycle that follows the product."""
