package dev.bobbin.logs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ChannelDecoderTest {
  @Property(tries = 100, seed = "1")
  void decodesBothStreamsForAnyChunking(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    ByteArrayOutputStream channel = new ByteArrayOutputStream();
    ByteArrayOutputStream[] expected = {new ByteArrayOutputStream(), new ByteArrayOutputStream()};
    channel.write(encodeFrame('S', new byte[0]));
    for (int i = random.nextInt(30); i > 0; i--) {
      byte[] payload = new byte[random.nextInt(5) == 0 ? 1 << 16 : random.nextInt(100)];
      random.nextBytes(payload);
      boolean stderr = random.nextBoolean();
      expected[stderr ? 1 : 0].write(payload);
      channel.write(encodeFrame(stderr ? 'E' : 'O', payload));
    }
    channel.write(encodeFrame('?', new byte[3]));
    channel.write(encodeFrame('Z', ByteBuffer.allocate(16).putLong(7).putLong(1L << 40).array()));
    byte[] bytes = channel.toByteArray();
    ByteArrayOutputStream[] actual = {new ByteArrayOutputStream(), new ByteArrayOutputStream()};
    ChannelDecoder decoder =
        new ChannelDecoder((stderr, payload) -> actual[stderr ? 1 : 0].writeBytes(payload));

    while (decoder.getOffset() < bytes.length) {
      assertThat(decoder.getFinalCounts()).isEmpty();
      int length = random.nextInt(random.nextBoolean() ? 9 : 200_000);
      decoder.decode(new ByteArrayInputStream(bytes, (int) decoder.getOffset(), length));
    }

    assertThat(actual[0].toByteArray()).isEqualTo(expected[0].toByteArray());
    assertThat(actual[1].toByteArray()).isEqualTo(expected[1].toByteArray());
    assertThat(decoder.getFinalCounts()).hasValue(new ChannelDecoder.ByteCounts(7, 1L << 40));
    assertThat(decoder.isTruncated()).isFalse();
  }

  @Test
  void rejectsAnInvalidFrameLength() {
    ChannelDecoder decoder = new ChannelDecoder((_, _) -> {});

    assertThatThrownBy(() -> decoder.decode(new ByteArrayInputStream(new byte[] {'O', 1, 0, 0, 0})))
        .isInstanceOf(IOException.class)
        .hasMessageContaining("invalid length 16777216");
  }

  private static byte[] encodeFrame(char type, byte[] payload) {
    return ByteBuffer.allocate(5 + payload.length)
        .put((byte) type)
        .putInt(payload.length)
        .put(payload)
        .array();
  }
}
