//! Key switches and bootstraps on TFHE-rs's CUDA backend, one batch of each for a wave.
//!
//! The library's lists of ciphertexts have a fixed length and cannot be refilled, so this module calls the lower-level
//! functions, which take plain vectors and a count. Each stream then keeps its buffers from wave to wave.

use std::sync::Mutex;
use std::time::Instant;

use anyhow::{Result, ensure};
use runner::client::{Ciphertext, PublicKeys, centres_modulus_switch, lwe_size};
use runner::tables::Tables;
use tfhe::core_crypto::gpu::lwe_bootstrap_key::CudaModulusSwitchNoiseReductionConfiguration::Centered;
use tfhe::core_crypto::gpu::vec::{CudaVec, GpuIndex};
use tfhe::core_crypto::gpu::{
    CudaStreams, convert_lwe_programmable_bootstrap_key_async, get_number_of_gpus, keyswitch_async, keyswitch_gemm,
    programmable_bootstrap,
};
use tfhe::shortint::ClassicPBSParameters;

use crate::engine::{Engine, Layout, Worker};

/// The batch size for measuring the raw rate. The library is no faster on larger batches.
const RAW_BATCH: usize = 8192;

fn uploaded(words: &[u64], stream: &CudaStreams) -> CudaVec<u64> {
    // SAFETY: `words` outlives the synchronisation.
    let copy = unsafe { CudaVec::from_cpu_async(words, stream, 0) };
    stream.synchronize();
    copy
}

/// The data that is uploaded once to each GPU, and that its streams only read.
struct Constants {
    parameters: ClassicPBSParameters,
    key_switching: CudaVec<u64>,
    /// The bootstrapping key in the Fourier domain, as one double for each coefficient.
    bootstrapping: CudaVec<f64>,
    test_vectors: CudaVec<u64>,
}

impl Constants {
    fn upload(keys: &PublicKeys, tables: &Tables, gpu: GpuIndex) -> Self {
        let (parameters, stream) = (keys.parameters, CudaStreams::new_single_gpu(gpu));
        let words: &[u64] = keys.bootstrapping.as_ref();
        let mut bootstrapping = CudaVec::new(words.len(), &stream, 0);
        // SAFETY: the key has these parameters, and outlives the synchronisation.
        unsafe {
            convert_lwe_programmable_bootstrap_key_async(
                &stream,
                &mut bootstrapping,
                words,
                parameters.lwe_dimension,
                parameters.glwe_dimension,
                parameters.pbs_level,
                parameters.polynomial_size,
            );
        }
        stream.synchronize();
        let key_switching = uploaded(keys.key_switching.as_ref(), &stream);
        Self { parameters, key_switching, bootstrapping, test_vectors: uploaded(tables.test_vectors.as_ref(), &stream) }
    }
}

/// A stream, and room for the largest wave that it will take. A smaller wave uses the start of each buffer.
struct Stream {
    /// The number of ciphertexts in the wave that was last uploaded.
    count: usize,
    sums: CudaVec<u64>,
    switched: CudaVec<u64>,
    samples: CudaVec<u64>,
    in_order: CudaVec<u64>,
    test_vectors: CudaVec<u64>,
    /// The host's buffer for results, which is kept because fresh memory is slow to copy into.
    downloaded: Vec<u64>,
    cuda: CudaStreams,
}

impl Stream {
    fn new(parameters: &ClassicPBSParameters, gpu: GpuIndex, capacity: usize) -> Self {
        let cuda = CudaStreams::new_single_gpu(gpu);
        let (large, small) = (lwe_size(parameters).0, parameters.lwe_dimension.to_lwe_size().0);
        Self {
            count: 0,
            sums: CudaVec::new(capacity * large, &cuda, 0),
            switched: CudaVec::new(capacity * small, &cuda, 0),
            samples: CudaVec::new(capacity * large, &cuda, 0),
            in_order: uploaded(&(0..capacity as u64).collect::<Vec<_>>(), &cuda),
            test_vectors: CudaVec::new(capacity, &cuda, 0),
            downloaded: vec![0; capacity * large],
            cuda,
        }
    }

    fn upload(&mut self, test_vectors: &[u64], sums: &[u64]) {
        self.count = test_vectors.len();
        // SAFETY: the library checks that both slices fit, and they outlive the synchronisation.
        unsafe {
            self.test_vectors.copy_from_cpu_async(test_vectors, &self.cuda, 0);
            self.sums.copy_from_cpu_async(sums, &self.cuda, 0);
        }
        self.cuda.synchronize();
    }

    fn bootstrap(&mut self, constants: &Constants) {
        let Self { cuda, sums, switched, samples, in_order, test_vectors, .. } = self;
        let (set, key, count) = (&constants.parameters, &constants.key_switching, self.count as u32);
        let (large, small) = (lwe_size(set).to_lwe_dimension(), set.lwe_dimension);
        let (base, levels) = (set.ks_base_log, set.ks_level);
        // SAFETY: every buffer has room for `count` ciphertexts of this set, and is borrowed until the synchronisation.
        unsafe {
            // As a matrix product, the key switch is faster on every batch but one of a single ciphertext.
            if count > 1 {
                keyswitch_gemm(cuda, switched, in_order, sums, in_order, large, small, key, base, levels, count, true);
            } else {
                keyswitch_async(cuda, switched, in_order, sums, in_order, large, small, key, base, levels, count);
            }
            programmable_bootstrap(
                cuda,
                samples,
                in_order,
                &constants.test_vectors,
                test_vectors,
                switched,
                in_order,
                &constants.bootstrapping,
                small,
                set.glwe_dimension,
                set.polynomial_size,
                set.pbs_base_log,
                set.pbs_level,
                count,
                centres_modulus_switch(set).then_some(&Centered),
            );
        }
        cuda.synchronize();
    }

    /// Copies the wave's results to the host. Each result has `size` coefficients.
    fn download(&mut self, size: usize) -> &[u64] {
        let (capacity, words) = (self.samples.len, self.count * size);
        // The library copies a whole vector, so this one is shortened for the copy.
        self.samples.len = words.min(capacity);
        // SAFETY: the library checks that the host's buffer is long enough, and it outlives the synchronisation.
        unsafe { self.samples.copy_to_cpu_async(&mut self.downloaded, &self.cuda, 0) };
        self.cuda.synchronize();
        self.samples.len = capacity;
        &self.downloaded[..words]
    }
}

struct Device {
    gpu: GpuIndex,
    constants: Constants,
    /// Each stream has one worker, so no lock is ever waited for.
    streams: Vec<Mutex<Stream>>,
}

pub struct Gpus {
    devices: Vec<Device>,
    layout: Layout,
}

impl Gpus {
    pub fn new(keys: &PublicKeys, tables: &Tables) -> Result<Self> {
        let layout = Layout::gpus(get_number_of_gpus() as usize);
        ensure!(layout.devices > 0, "no GPU is visible");
        let set_up = |index: usize| {
            let gpu = GpuIndex::new(index as u32);
            let new_stream = |_| Mutex::new(Stream::new(&keys.parameters, gpu, layout.largest_wave));
            let streams = (0..layout.streams).map(new_stream).collect();
            Device { gpu, constants: Constants::upload(keys, tables, gpu), streams }
        };
        // A circuit with no bootstrap has no test vector, and the library cannot upload an empty list.
        let needed = if tables.test_vectors.as_ref().is_empty() { 0 } else { layout.devices };
        Ok(Self { devices: (0..needed).map(set_up).collect(), layout })
    }
}

impl Engine for Gpus {
    fn layout(&self) -> Layout {
        self.layout
    }

    fn rotate(&self, worker: Worker, tables: &Tables, indices: &[usize], sums: &[u64]) -> Vec<Ciphertext> {
        assert!(!indices.iter().any(|&index| tables.is_shared(index)), "a GPU has no 'blind_rotate'");
        let (device, size) = (&self.devices[worker.device], tables.lwe_size().0);
        let test_vectors: Vec<_> = indices.iter().map(|&index| tables.test_vector(index) as u64).collect();
        let mut stream = device.streams[worker.stream].lock().unwrap();
        stream.upload(&test_vectors, sums);
        stream.bootstrap(&device.constants);
        let samples = stream.download(size).chunks(size);
        samples.zip(indices).map(|(sample, &index)| tables.finish(index, sample.to_vec())).collect()
    }

    fn raw_rate(&self, tables: &Tables, _: usize, sum: &[u64]) -> f64 {
        let rate = |device: &Device| {
            let mut stream = Stream::new(&tables.parameters, device.gpu, RAW_BATCH);
            stream.upload(&[0; RAW_BATCH], &sum.repeat(RAW_BATCH));
            let timed = |_| {
                let start = Instant::now();
                stream.bootstrap(&device.constants);
                RAW_BATCH as f64 / start.elapsed().as_secs_f64()
            };
            (0..5).map(timed).fold(0.0, f64::max)
        };
        self.devices.iter().map(rate).sum()
    }
}
