//! The worker's messages. `serve.py` describes the format.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

const PREFIX: usize = size_of::<u32>();

pub fn encode(header: &impl Serialize, blobs: &[&[u8]]) -> Result<Vec<u8>, Error> {
    let header = serde_json::to_vec(header).map_err(|cause| Error::Protocol(cause.to_string()))?;
    let parts = || std::iter::once(&header[..]).chain(blobs.iter().copied());
    let length: usize = parts().map(|part| PREFIX + part.len()).sum();
    let prefix = u32::try_from(length).map_err(|_| Error::Protocol("a request is over 4 GiB".into()))?;
    let mut frame = Vec::with_capacity(PREFIX + length);
    frame.extend(prefix.to_le_bytes());
    for part in parts() {
        frame.extend((part.len() as u32).to_le_bytes());
        frame.extend(part);
    }
    Ok(frame)
}

/// The length of the frame that `bytes` starts with, once all of it is there.
pub fn whole_length(bytes: &[u8]) -> Option<usize> {
    split_part(bytes).map(|(body, _)| PREFIX + body.len())
}

pub fn decode<T: DeserializeOwned>(frame: &[u8]) -> Result<(T, Vec<Vec<u8>>), Error> {
    let cut_short = || Error::Protocol("a reply is cut short".into());
    let (body, _) = split_part(frame).ok_or_else(cut_short)?;
    let (header, mut rest) = split_part(body).ok_or_else(cut_short)?;
    let mut blobs = Vec::new();
    while !rest.is_empty() {
        let (blob, after) = split_part(rest).ok_or_else(cut_short)?;
        blobs.push(blob.to_vec());
        rest = after;
    }
    Ok((serde_json::from_slice(header).map_err(|cause| Error::Protocol(cause.to_string()))?, blobs))
}

fn split_part(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk::<PREFIX>()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_round_trips_and_no_damage_to_it_panics() {
        let frame = encode(&[1, 2], &[b"", b"\0abc"]).unwrap();
        assert_eq!(decode::<[u8; 2]>(&frame).unwrap(), ([1, 2], vec![vec![], b"\0abc".to_vec()]));
        for index in 0..frame.len() {
            assert_eq!(whole_length(&frame[..index]), None);
            assert!(decode::<[u8; 2]>(&frame[..index]).is_err());
            let mut damaged = frame.clone();
            damaged[index] ^= 0xff;
            assert_ne!(decode::<[u8; 2]>(&damaged).ok(), decode(&frame).ok());
        }
    }
}
