//! The outside of the compact form: a header, compressed blocks, and a checksum.
//!
//! All numbers are little-endian. A later format keeps the first three fields and the checksum.
//!
//! | Bytes | Holds |
//! |---|---|
//! | 8 | [`MAGIC`] |
//! | 8 | the length of the whole file |
//! | 4 | the format's version |
//! | 4 | the game's version |
//! | any | blocks: 4 bytes of unpacked length, 4 of packed length, and LZ4 data |
//! | 4 | the CRC-32 of all before it |

use super::version::{FORMAT_VERSION, Versions};
use crate::error::{LoadError, LoadErrorKind};

/// No text starts so, and a tool that changes line ends or drops the high bit spoils it.
const MAGIC: [u8; 8] = *b"\x89BLSAVE\n";

/// Whether `bytes` are meant to be a compact save, even if they are damaged or cut off.
pub(super) fn is_compact(bytes: &[u8]) -> bool {
    let matching = bytes.iter().zip(MAGIC).filter(|(a, b)| *a == b).count();
    !bytes.is_empty() && matching >= bytes.len().min(MAGIC.len() - 1)
}

/// A block of the compact form.
pub(crate) struct Block<D> {
    pub unpacked_len: u32,
    packed: D,
}

impl Block<Vec<u8>> {
    /// `None` if it is too large for one block.
    pub fn pack(bytes: &[u8]) -> Option<Self> {
        let unpacked_len = i32::try_from(bytes.len()).ok()?.cast_unsigned();
        let mut packed = lz4_flex::block::compress(bytes);
        packed.shrink_to_fit();
        Some(Self {
            unpacked_len,
            packed,
        })
    }
}

impl Block<&[u8]> {
    pub(super) fn unpack(&self, into: &mut Vec<u8>) -> Result<(), LoadError> {
        into.resize(self.unpacked_len as usize, 0);
        match lz4_flex::block::decompress_into(self.packed, into) {
            Ok(len) if len == into.len() => Ok(()),
            _ => Err(damaged("a block cannot be unpacked")),
        }
    }
}

pub(crate) fn seal(game_version: u32, blocks: &[Block<Vec<u8>>]) -> Vec<u8> {
    let of_blocks: usize = blocks.iter().map(|block| 8 + block.packed.len()).sum();
    let len = 24 + of_blocks + 4;
    let mut bytes = Vec::with_capacity(len);
    bytes.extend(MAGIC);
    bytes.extend((len as u64).to_le_bytes());
    bytes.extend(FORMAT_VERSION.to_le_bytes());
    bytes.extend(game_version.to_le_bytes());
    for block in blocks {
        bytes.extend(block.unpacked_len.to_le_bytes());
        bytes.extend((block.packed.len() as u32).to_le_bytes());
        bytes.extend(&block.packed);
    }
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

pub(super) fn damaged(what: impl core::fmt::Display) -> LoadError {
    let cause = format!("the save is damaged: {what}");
    LoadError::new(LoadErrorKind::Malformed, cause)
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (taken, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*taken)
}

/// Checks all that can be checked without unpacking. Returns the game's version and the blocks.
pub(super) fn open(
    bytes: &[u8],
    own_game_version: u32,
    max_bytes: u64,
) -> Result<(u32, Vec<Block<&[u8]>>), LoadError> {
    let cut_off = || LoadError::new(LoadErrorKind::Malformed, "the save is cut off");
    let (content, checksum) = bytes.split_last_chunk().ok_or_else(cut_off)?;
    let mut rest = content.get(MAGIC.len()..).ok_or_else(cut_off)?;
    let len = take(&mut rest)
        .map(u64::from_le_bytes)
        .ok_or_else(cut_off)?;
    if crc32fast::hash(content).to_le_bytes() != *checksum {
        return Err(match bytes.len() as u64 {
            found if found < len => damaged(format_args!(
                "it is cut off after {found} of {len} bytes, so its checksum is missing"
            )),
            _ => damaged("its checksum does not match"),
        });
    }
    let mut number = || take(&mut rest).map(u32::from_le_bytes).ok_or_else(cut_off);
    let versions = Versions {
        version: number()?.into(),
        game_version: Some(number()?),
    };
    let game_version = versions.check(own_game_version)?;

    let mut blocks = Vec::new();
    let mut unpacked = 0;
    while !rest.is_empty() {
        let block = next_block(&mut rest).ok_or_else(|| damaged("a block has a wrong length"))?;
        unpacked += u64::from(block.unpacked_len);
        if unpacked > max_bytes {
            let cause = format!(
                "unpacks to more than the limit of {max_bytes} bytes \
                 (`SubSceneSettings::max_bytes`)"
            );
            return Err(LoadError::new(LoadErrorKind::PastLimit, cause));
        }
        blocks.push(block);
    }
    Ok((game_version, blocks))
}

fn next_block<'a>(bytes: &mut &'a [u8]) -> Option<Block<&'a [u8]>> {
    let unpacked_len = u32::from_le_bytes(take(bytes)?);
    let packed_len = u32::from_le_bytes(take(bytes)?);
    let packed = bytes.split_off(..packed_len as usize)?;
    Some(Block {
        unpacked_len,
        packed,
    })
}
