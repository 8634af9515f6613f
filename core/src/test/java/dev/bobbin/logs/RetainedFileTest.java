package dev.bobbin.logs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RetainedFileTest {
  private static final int MAX_SIZE = 400;

  @TempDir Path directory;

  static IntStream listSeeds() {
    return IntStream.range(0, 30);
  }

  @ParameterizedTest
  @MethodSource("listSeeds")
  void retainsHeadAndTailWithinLimitAndCountsDroppedBytes(int seed) throws IOException {
    Random random = new Random(seed * 1_000_003L);
    Path path = directory.resolve("stderr");
    ByteArrayOutputStream written = new ByteArrayOutputStream();
    ByteArrayOutputStream liveOutput = new ByteArrayOutputStream();
    LogCursor liveCursor = new LogCursor("stderr", liveOutput::writeBytes);
    try (RetainedFile file = new RetainedFile(path, MAX_SIZE)) {
      for (int i = 0; i <= seed; i++) {
        byte[] bytes = new byte[random.nextInt(150)];
        random.nextBytes(bytes);
        written.write(bytes);
        file.append(bytes);
        RetainedFile.read(path, liveCursor);
        assertThat(PathUtils.sizeOfDirectory(directory)).isLessThanOrEqualTo(MAX_SIZE);
      }
    }
    ByteArrayOutputStream read = new ByteArrayOutputStream();
    LogCursor cursor = new LogCursor("stderr", read::writeBytes);

    RetainedFile.read(path, cursor);

    byte[] allBytes = written.toByteArray();
    assertThat(liveOutput.toByteArray()).isEqualTo(allBytes);
    assertThat(RetainedFile.getLength(path)).isEqualTo(allBytes.length);
    assertThat(RetainedFile.countMissingBytes(path))
        .isEqualTo(cursor.getSkippedBytes())
        .isEqualTo(allBytes.length - read.size());
    assertThat(read.size()).isGreaterThanOrEqualTo(Math.min(allBytes.length, MAX_SIZE * 3 / 4));
    int headSize = Math.min(allBytes.length, MAX_SIZE / 4);
    ByteArrayOutputStream expected = new ByteArrayOutputStream();
    expected.write(allBytes, 0, headSize);
    expected.write(
        Arrays.copyOfRange(allBytes, allBytes.length - (read.size() - headSize), allBytes.length));
    assertThat(read.toByteArray()).isEqualTo(expected.toByteArray());
  }

  @Test
  void bytesThatCouldNotBeWrittenAreReportedAsMissing() throws IOException {
    Path path = Files.createSymbolicLink(directory.resolve("stderr"), Path.of("/dev/full"));
    try (RetainedFile file = new RetainedFile(path, MAX_SIZE)) {
      file.append("lost".getBytes(UTF_8));
      assertThat(RetainedFile.countMissingBytes(path)).isEqualTo(4);
      file.append("kept".getBytes(UTF_8));
    }
    ByteArrayOutputStream read = new ByteArrayOutputStream();

    RetainedFile.read(path, new LogCursor("stderr", read::writeBytes));

    assertThat(read.toString(UTF_8)).isEqualTo("kept");
  }
}
