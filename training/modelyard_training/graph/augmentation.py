"""How training varies a column of images."""

from typing import TYPE_CHECKING

from pydantic import BaseModel

if TYPE_CHECKING:
    from keel.data.image import Transform


class Augmentation(BaseModel):
    """Each number is the most that an image changes by. `rotation` is in degrees, and the others are shares."""

    flip_horizontal: bool = False
    flip_vertical: bool = False
    shift: float = 0
    crop: float = 0
    rotation: float = 0
    brightness: float = 0
    contrast: float = 0
    cutout: float = 0

    def transform(self, height: int, width: int) -> "Transform":
        """For images of this size, which it keeps."""
        from keel.data import image

        def pixels(share: float) -> tuple[int, int]:
            return max(1, round(share * height)), max(1, round(share * width))

        steps = []
        if self.flip_horizontal or self.flip_vertical:
            steps.append(image.random_flip(horizontal=self.flip_horizontal, vertical=self.flip_vertical))
        if self.crop:
            steps.append(image.random_resized_crop((height, width), (1 - self.crop, 1), (width / height,) * 2))
        if self.brightness:
            steps.append(image.random_brightness(self.brightness))
        if self.contrast:
            steps.append(image.random_contrast(self.contrast))
        if self.rotation:
            steps.append(image.random_rotation(self.rotation))
        if self.shift:
            steps.append(image.random_crop(padding=pixels(self.shift)))
        if self.cutout:
            steps.append(image.cutout(pixels(self.cutout)))
        return image.compose(*steps)
