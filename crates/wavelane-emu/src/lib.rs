//! Internal to Wavelane: a strict emulator for AMD code objects.
