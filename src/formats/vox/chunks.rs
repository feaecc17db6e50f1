//! Parses the chunks of a `.vox` file, according to MagicaVoxel's specification.
//!
//! The `dot_vox` parser is not used, because it discards node and layer IDs, does not distinguish
//! colour 0 from colour 1, and skips any chunk that contains a name which is not UTF-8.

use std::collections::HashMap;

use bevy::prelude::*;

use crate::{
    storage::{Diagnostic, packed::create_corruption_error},
    world::{MaterialProperties, ModelPalette, VoxelLimitError, Voxels},
};

/// A parsed `.vox` file: its models, scene graph, layers and palette.
#[derive(Default)]
pub(super) struct VoxDocument<'a> {
    pub version: u32,
    /// The models in file order. The index is the model ID.
    pub models: Vec<VoxModel<'a>>,
    pub nodes: HashMap<u32, VoxNode<'a>>,
    /// The hidden flag of each layer, keyed by layer ID.
    pub hidden_layers: HashMap<u32, bool>,
    /// `palette.colours` is empty if the file uses the default palette.
    pub palette: ModelPalette,
}

pub(super) struct VoxModel<'a> {
    pub size: UVec3,
    /// `[x, y, z, colour]` for each voxel. Colour 0 is empty.
    pub voxels: &'a [[u8; 4]],
}

/// A scene graph node. An animated node retains only its first frame.
pub(super) enum VoxNode<'a> {
    Transform { child_id: u32, is_hidden: bool, layer_id: u32, frame: VoxDictionary<'a> },
    Group { child_ids: Vec<u32> },
    Shape { model_id: Option<u32> },
}

/// Key-value pairs. They are byte strings, because the format specifies no text encoding.
#[derive(Default)]
pub(super) struct VoxDictionary<'a>(Vec<[&'a [u8]; 2]>);

impl VoxDictionary<'_> {
    pub fn get(&self, key: &str) -> Option<&str> {
        let [_, value] = self.0.iter().find(|[entry_key, _]| *entry_key == key.as_bytes())?;
        str::from_utf8(value).ok()
    }

    /// Converts the entries to material properties. A real material has about 12 short entries, so
    /// their count and length are limited to keep the `.world` header small.
    fn to_material_properties(&self) -> MaterialProperties {
        const MAX_ENTRY_COUNT: usize = 32;
        const MAX_STRING_BYTES: usize = 32;
        let decode_string =
            |bytes| str::from_utf8(bytes).ok().filter(|text| text.len() <= MAX_STRING_BYTES);
        self.0
            .iter()
            .take(MAX_ENTRY_COUNT)
            .filter_map(|[key, value]| {
                Some((decode_string(key)?.into(), decode_string(value)?.into()))
            })
            .collect()
    }

    fn is_hidden(&self) -> bool {
        self.get("_hidden") == Some("1")
    }
}

/// Checks the `VOX ` signature at the start of `bytes`, and returns the version that follows it.
pub(super) fn parse_version(bytes: &[u8]) -> Result<u32, Diagnostic> {
    let version = bytes.strip_prefix(b"VOX ").and_then(|rest| ByteReader(rest).read_u32());
    version.ok_or(Diagnostic::new("not a MagicaVoxel model: missing \"VOX \" signature or version"))
}

impl<'a> VoxDocument<'a> {
    pub fn from_bytes(bytes: &'a [u8]) -> Result<Self, Diagnostic> {
        let mut document = Self { version: parse_version(bytes)?, ..default() };
        let main_chunk = ByteReader(&bytes[8..])
            .read_chunk()
            .ok_or_else(|| create_corruption_error("unexpected end of file"))?;
        if main_chunk.id != b"MAIN" {
            return Err(create_corruption_error("no MAIN chunk"));
        }
        let mut reader = main_chunk.children;
        let mut model_size = UVec3::ZERO;
        while !reader.0.is_empty() {
            let VoxChunk { id, content, .. } = reader
                .read_chunk()
                .ok_or_else(|| create_corruption_error("invalid chunk length"))?;
            if id == b"TDCZ" {
                return Err(Diagnostic::new("Teardown compression (TDCZ) is not supported"));
            }
            document.parse_chunk(id, content, &mut model_size).ok_or_else(|| {
                create_corruption_error(format!("invalid {} chunk", id.escape_ascii()))
            })?;
            if model_size.max_element() > Voxels::SIDE_LENGTH as u32 {
                return Err(Diagnostic::new(VoxelLimitError::SideTooLong));
            }
        }
        Ok(document)
    }

    /// Parses one chunk into the document. Returns `None` if `content` is malformed.
    ///
    /// A SIZE chunk sets `model_size`, which applies to the XYZI chunks that follow it.
    fn parse_chunk(
        &mut self,
        id: &[u8],
        mut content: ByteReader<'a>,
        model_size: &mut UVec3,
    ) -> Option<()> {
        match id {
            b"SIZE" => {
                *model_size =
                    UVec3::new(content.read_u32()?, content.read_u32()?, content.read_u32()?);
            }
            b"XYZI" => {
                self.models.push(VoxModel { size: *model_size, voxels: content.read_array()? });
            }
            b"RGBA" => {
                self.palette.colours = content.0.as_chunks().0.iter().take(256).copied().collect();
            }
            b"IMAP" => self.palette.index_map = content.read_bytes(256).map(Vec::from),
            b"MATL" => {
                // Material properties are optional, so a malformed MATL chunk is ignored.
                if let Some(colour_id @ ..=256) = content.read_u32()
                    && let Some(dictionary) = content.read_dictionary()
                {
                    let properties = dictionary.to_material_properties();
                    self.palette.material_properties.insert(colour_id, properties);
                }
            }
            b"LAYR" => {
                let layer_id = content.read_u32()?;
                self.hidden_layers.insert(layer_id, content.read_dictionary()?.is_hidden());
            }
            b"nTRN" | b"nGRP" | b"nSHP" => {
                let duplicate = self.nodes.insert(content.read_u32()?, content.read_node(id)?);
                duplicate.is_none().then_some(())?;
            }
            _ => {}
        }
        Some(())
    }
}

struct VoxChunk<'a> {
    id: &'a [u8],
    content: ByteReader<'a>,
    children: ByteReader<'a>,
}

/// A little-endian reader over a byte slice. Each method returns `None` at the end of the input.
struct ByteReader<'a>(&'a [u8]);

impl<'a> ByteReader<'a> {
    fn read_bytes(&mut self, byte_count: u32) -> Option<&'a [u8]> {
        self.0.split_off(..byte_count as usize)
    }

    fn read_u32(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.read_bytes(4)?.try_into().ok()?))
    }

    /// Reads a length-prefixed array of four-byte elements.
    fn read_array(&mut self) -> Option<&'a [[u8; 4]]> {
        let element_count = self.read_u32()?;
        Some(self.read_bytes(element_count.checked_mul(4)?)?.as_chunks().0)
    }

    fn read_string(&mut self) -> Option<&'a [u8]> {
        let byte_count = self.read_u32()?;
        self.read_bytes(byte_count)
    }

    fn read_dictionary(&mut self) -> Option<VoxDictionary<'a>> {
        let entry_count = self.read_u32()?;
        let entries = (0..entry_count).map(|_| Some([self.read_string()?, self.read_string()?]));
        entries.collect::<Option<_>>().map(VoxDictionary)
    }

    fn read_chunk(&mut self) -> Option<VoxChunk<'a>> {
        let id = self.read_bytes(4)?;
        let content_length = self.read_u32()?;
        let children_length = self.read_u32()?;
        Some(VoxChunk {
            id,
            content: Self(self.read_bytes(content_length)?),
            children: Self(self.read_bytes(children_length)?),
        })
    }

    /// Reads the fields that follow the node ID. `chunk_id` selects the node type.
    fn read_node(&mut self, chunk_id: &[u8]) -> Option<VoxNode<'a>> {
        let is_hidden = self.read_dictionary()?.is_hidden();
        Some(match chunk_id {
            b"nTRN" => {
                let child_id = self.read_u32()?;
                let _reserved = self.read_u32()?;
                let layer_id = self.read_u32()?;
                let frame_count = self.read_u32()?;
                let frame = if frame_count > 0 { self.read_dictionary()? } else { default() };
                VoxNode::Transform { child_id, is_hidden, layer_id, frame }
            }
            b"nGRP" => {
                let child_ids = self.read_array()?.iter().copied().map(u32::from_le_bytes);
                VoxNode::Group { child_ids: child_ids.collect() }
            }
            _ => {
                let model_count = self.read_u32()?;
                let model_id = if model_count > 0 { Some(self.read_u32()?) } else { None };
                VoxNode::Shape { model_id }
            }
        })
    }
}
