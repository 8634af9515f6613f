package dev.bobbin.hadoop;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.bobbin.process.ExecutionContext;
import dev.bobbin.process.TestingContexts;
import dev.bobbin.spark.SiteConfiguration;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import javax.security.auth.Subject;
import javax.security.auth.kerberos.KerberosTicket;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests logins from variables other than this process's. Reading a ticket cache needs no KDC. */
class HadoopUserTest {
  /** In DER: a ticket for krbtgt/R in the realm R, with one byte of ciphertext. */
  private static final String TICKET =
      "61343032a003020105a1031b0152a2163014a003020102a10d300b1b066b72627467741b0152"
          + "a30e300ca003020111a2050403000000";

  private final long now = Instant.now().getEpochSecond();
  @TempDir Path directory;

  @BeforeEach
  void configureRealm() throws IOException {
    TestingContexts.writeFiles(
        directory, "krb5.conf", "[libdefaults]\ndefault_realm = R\ndns_lookup_kdc = false\n");
    System.setProperty("java.security.krb5.conf", directory.resolve("krb5.conf").toString());
  }

  @AfterEach
  void restoreSimpleAuthentication() {
    System.clearProperty("java.security.krb5.conf");
    UserGroupInformation.reset();
  }

  @Test
  void ticketCacheDeterminesUser() throws IOException {
    writeTicketCache("alice", now + 3600);
    writeTicketCache("bob", now + 3600);
    ExecutionContext alice =
        TestingContexts.create(directory)
            .withVariable("KRB5CCNAME", "FILE:" + directory + "/alice");

    assertThat(login(alice).getName()).isEqualTo("alice");
    assertThat(login(alice.withVariable("KRB5CCNAME", "bob")).getName()).isEqualTo("bob");
    HadoopUser proxy = login(alice.withVariable("HADOOP_PROXY_USER", "carol"));
    assertThat(List.of(proxy.getName(), proxy.getRealUser().getName()))
        .containsExactly("carol", "alice");
    assertThatThrownBy(() -> login(alice.withVariable("KRB5CCNAME", "missing")))
        .hasMessageContaining("no valid ticket");
  }

  @Test
  void renewedTicketCacheIsReadAgain() throws IOException {
    assertThat(writeTicketCache("alice", now + 3600).toFile().setLastModified(1000)).isTrue();
    HadoopUser alice = login(TestingContexts.create(directory).withVariable("KRB5CCNAME", "alice"));

    writeTicketCache("alice", now + 7200);

    assertThat(alice.doAs(() -> Subject.current().getPrivateCredentials(KerberosTicket.class)))
        .extracting(ticket -> ticket.getEndTime().toInstant().getEpochSecond())
        .containsExactly(now + 7200);
  }

  @Test
  void tokenFileReplacesATicket() throws IOException {
    Credentials credentials = new Credentials();
    Text service = new Text("service");
    credentials.addToken(service, new Token<>(new byte[1], new byte[1], new Text("kind"), service));
    try (DataOutputStream out =
        new DataOutputStream(Files.newOutputStream(directory.resolve("tokens")))) {
      credentials.writeTokenStorageToStream(out);
    }

    HadoopUser hadoopUser =
        login(
            TestingContexts.create(directory)
                .withVariable("KRB5CCNAME", "missing")
                .withVariable("HADOOP_TOKEN_FILE_LOCATION", "tokens"));

    assertThat(hadoopUser.doAs(() -> UserGroupInformation.getCurrentUser().getTokens()))
        .extracting(Token::getService)
        .containsExactly(service);
  }

  private static HadoopUser login(ExecutionContext context) throws IOException {
    Configuration configuration = new Configuration();
    configuration.set("hadoop.security.authentication", "kerberos");
    configuration.set("hadoop.security.auth_to_local", "RULE:[1:$1]");
    return HadoopUser.of(SiteConfiguration.loadFromHost(context, List.of()), configuration);
  }

  /** In MIT's format 3, with one ticket-granting ticket that is not renewable. */
  private Path writeTicketCache(String user, long endTime) throws IOException {
    Path file = directory.resolve(user);
    try (DataOutputStream out = new DataOutputStream(Files.newOutputStream(file))) {
      out.writeShort(0x0503);
      writePrincipal(out, user);
      writePrincipal(out, user);
      writePrincipal(out, "krbtgt", "R");
      // The session key's type, which this format has twice.
      out.writeShort(17);
      out.writeShort(17);
      writeData(out, new byte[16]);
      for (long time : List.of(now, now, endTime, 0L)) {
        out.writeInt((int) time);
      }
      // No user-to-user key, flags, addresses or authorization data.
      out.write(new byte[13]);
      writeData(out, HexFormat.of().parseHex(TICKET));
      writeData(out, new byte[0]);
    }
    return file;
  }

  private static void writePrincipal(DataOutputStream out, String... components)
      throws IOException {
    out.writeInt(1);
    out.writeInt(components.length);
    writeData(out, "R".getBytes(US_ASCII));
    for (String component : components) {
      writeData(out, component.getBytes(US_ASCII));
    }
  }

  private static void writeData(DataOutputStream out, byte[] data) throws IOException {
    out.writeInt(data.length);
    out.write(data);
  }
}
