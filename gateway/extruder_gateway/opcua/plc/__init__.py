"""Reading PLCs. Nothing here can write to one."""
