"""Registering this installation with the hosts on this machine."""
