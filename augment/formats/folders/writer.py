"""Writing plain folders: one for each class, or pictures and masks side by side."""

from augment.core.sample import Sample
from augment.core.wording import some
from augment.formats.image_files.annotated_image import AnnotatedImage
from augment.formats.inventory import NO_LABEL, Classes
from augment.formats.label_maps import Names
from augment.formats.writer import Copy, Finished, Item, Setup
from augment.formats.writing.file_names import class_folders
from augment.formats.writing.loose_writer import LooseWriter, notes_of
from augment.formats.writing.pictures import encode_mask, ending_of

_MOST_NAMED = 4


class FoldersWriter(LooseWriter):
    """Its note on a record is the id of its class."""

    title = "folders"
    holds = frozenset(("image", "label", "label_name", "mask"))

    def __init__(self, setup: Setup) -> None:
        self._classes = setup.inventory.classes if setup.contents.holds & {"label", "label_name"} else Classes({})
        names = self._classes.names
        if not self._classes.are_named:  # Padded, so that the folders sort as the ids do.
            names = {number: f"{number:0{len(str(max(names)))}}" for number in names}
        self._folders = class_folders(names, were_folders=setup.contents.own_format == setup.format)
        super().__init__(setup)
        self._has_masks = "mask" in self.source_holds
        if not self._folders:  # A label may be a measurement.
            self.holds -= {"label", "label_name"}
        self._say_how_classes_change(names)

    def _say_how_classes_change(self, names: Names) -> None:
        renamed = [f'"{names[n]}" as "{folder}"' for n, folder in self._folders.items() if folder != names[n]]
        if renamed:
            self.say(f"Some class names cannot be folders, and are written otherwise: {some(renamed, _MOST_NAMED)}.")
        if self._folders != dict(enumerate(sorted(self._folders.values()))):
            self.say("Folders hold no ids, so the classes will be numbered from 0, in the order of their names.")

    def subfolder_of(self, image: AnnotatedImage) -> str | None:
        return image.class_name

    def folders(self, split: str) -> list[str]:
        if self._has_masks:
            return [f"images/{split}", f"masks/{split}"]
        return [split if self._folders else f"images/{split}"]

    def encode(self, copy: Copy) -> Item:
        sample, picture, warnings = self.prepare(copy)
        number, path = self._class_of(sample), self.stem(copy, sample.name)
        if number is not None:
            path = f"{self._folders[number]}/{path}"
        elif self._folders:
            warnings.append("the picture has no class, so it lies beside the classes' folders, where loaders skip it")
        for_pictures, *for_masks = self.folders(copy.split)
        files = {f"{for_pictures}/{path}.{ending_of(picture, sample.name or '')}": picture}
        if for_masks and sample.mask is not None:
            mask = encode_mask(sample.mask, copy)
            files[f"{for_masks[0]}/{path}.{ending_of(mask)}"] = mask
        elif for_masks:
            warnings.append("the picture has no mask, so pictures and masks must be paired by name, not by order")
        return self.item(copy, files, warnings, [] if number is None else [str(number)])

    def _class_of(self, sample: Sample) -> int | None:
        if not self._folders or isinstance(sample.label, float) or (sample.label is None and not sample.label_name):
            return None
        return None if sample.label == NO_LABEL else self._classes.id_of(sample.label, sample.label_name)

    def cautions(self, finished: Finished) -> list[str]:
        """An empty folder would be no cure: ImageFolder refuses one."""
        present = {split: {int(n) for notes in notes_of(finished, split) for n in notes} for split in self.splits.names}
        in_any, cautions = set[int]().union(*present.values()), []
        for split, numbers in present.items():
            if numbers and (lacking := [f'"{self._folders[number]}"' for number in sorted(in_any - numbers)]):
                cautions.append(
                    f"The split {split} has no picture of {some(lacking, _MOST_NAMED)}, so ImageFolder numbers its "
                    "classes otherwise than in a split that has all. Match them by name, through class_to_idx."
                )
        return cautions

    def loading_code(self, shard_count: int) -> str:
        pictures, *masks = self.folders(self.first_split)
        if self._folders and not masks:
            return f'from torchvision.datasets import ImageFolder\ndataset = ImageFolder(f"{{folder}}/{pictures}")'
        return f'import augment\ndataset = augment.open_dataset(folder, split="{self.first_split}")'


WRITER = FoldersWriter
