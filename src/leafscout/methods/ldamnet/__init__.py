"""LDAMNet: Zhang, Zhang, Li and Lv, 2024, doi:10.3389/fpls.2024.1420584."""
