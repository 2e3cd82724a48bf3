"""The service beside two plain relays, on one PLC and with one kind of HMI."""
