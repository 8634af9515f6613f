package dev.bobbin.layer;

import com.fulcrumgenomics.jlibdeflate.LibdeflateCompressor;
import dev.bobbin.process.Tasks;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;

/**
 * Compresses on all cores in bounded memory. Each block is a separate gzip member; {@code gzip
 * -dc}, and therefore YARN, reads the concatenated members as one stream.
 */
final class ParallelGzipOutputStream extends OutputStream {
  private static final int BLOCK_SIZE = 1 << 19;
  // Compression delays the job's start, so speed matters more than size.
  private static final int COMPRESSION_LEVEL = 1;
  // The pool's threads are daemon threads, and exit when idle.
  private static final ExecutorService COMPRESSORS = new ForkJoinPool(Tasks.PARALLELISM);
  private static final Queue<Block> BLOCK_POOL = new ConcurrentLinkedQueue<>();

  private final OutputStream out;
  private final Deque<Future<Block>> pendingBlocks = new ArrayDeque<>();
  private final byte[] copyBuffer = new byte[1 << 16];
  private Block block = Block.acquire();
  private boolean closed;

  /**
   * Pooled direct buffers. While native code accesses a Java array, the JVM cannot collect garbage
   * and grows the heap instead.
   */
  private record Block(LibdeflateCompressor compressor, ByteBuffer input, ByteBuffer output) {
    static Block acquire() {
      Block pooledBlock = BLOCK_POOL.poll();
      if (pooledBlock != null) {
        pooledBlock.input().clear();
        return pooledBlock;
      }
      LibdeflateCompressor compressor = new LibdeflateCompressor(COMPRESSION_LEVEL);
      return new Block(
          compressor,
          ByteBuffer.allocateDirect(BLOCK_SIZE),
          ByteBuffer.allocateDirect(compressor.gzipCompressBound(BLOCK_SIZE)));
    }

    Block compress() {
      int length = compressor.gzipCompress(input.flip(), output.clear());
      output.position(0).limit(length);
      return this;
    }
  }

  ParallelGzipOutputStream(OutputStream out) {
    this.out = out;
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws IOException {
    int writtenCount = 0;
    while (writtenCount < length) {
      if (!block.input().hasRemaining()) {
        Block fullBlock = block;
        block = Block.acquire();
        submitBlock(fullBlock, Tasks.PARALLELISM);
      }
      int count = Math.min(length - writtenCount, block.input().remaining());
      block.input().put(bytes, offset + writtenCount, count);
      writtenCount += count;
    }
  }

  @Override
  public void close() throws IOException {
    // Submit the block only once: afterwards the pool may have given it to another stream.
    if (!closed) {
      closed = true;
      submitBlock(block, 0);
      out.close();
    }
  }

  private void submitBlock(Block fullBlock, int maxPendingBlocks) throws IOException {
    pendingBlocks.addLast(COMPRESSORS.submit(fullBlock::compress));
    while (pendingBlocks.size() > maxPendingBlocks) {
      Block compressedBlock = Tasks.await(pendingBlocks.removeFirst());
      while (compressedBlock.output().hasRemaining()) {
        int count = Math.min(copyBuffer.length, compressedBlock.output().remaining());
        compressedBlock.output().get(copyBuffer, 0, count);
        out.write(copyBuffer, 0, count);
      }
      BLOCK_POOL.add(compressedBlock);
    }
  }
}
