"""CornerNet on DenseNet-77: Albahli and Nawaz, 2022, doi:10.3389/fpls.2022.957961."""
