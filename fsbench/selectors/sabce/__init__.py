"""SABCE and SBCE."""
