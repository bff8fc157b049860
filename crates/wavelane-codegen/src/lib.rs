//! Internal to Wavelane: turns its IR into AMD code objects.
