"""Turn claims into stored fact rows. Every write ends in `storing`."""
