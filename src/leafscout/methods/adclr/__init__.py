"""ADCLR: Islam and others, 2022, doi:10.3390/s22166079."""
