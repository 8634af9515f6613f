package dev.bobbin.hadoop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.bobbin.api.JobSpec;
import dev.bobbin.process.TestingContexts;
import dev.bobbin.spark.SiteConfiguration;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nothing here opens a connection or queries DNS. The IPs are reserved for documentation. */
class ClusterIdentityTest {
  @TempDir Path directory;

  @Test
  void equivalentAddressesMatch() throws IOException {
    ResourceManagerClient client = createClient("hostname=localhost", "cluster-id=prod");

    assertThat(client.isSameCluster(createClient("address=127.0.0.1:8032").getClusterName()))
        .isTrue();
    assertThat(client.isSameCluster(createClient("address=127.0.0.1:8033").getClusterName()))
        .isFalse();
    assertThat(client.isSameCluster("localhost/loopback@another-host:8032")).isFalse();
    assertThat(client.isSameCluster("localhost:8032")).isFalse();
  }

  @Test
  void shortHostNameIsMatchedByRecordedIp() throws IOException {
    ResourceManagerClient client = createClient("hostname=192.0.2.1");

    assertThat(client.isSameCluster("rm1/192.0.2.1:8032")).isTrue();
    assertThat(client.isSameCluster("rm1/192.0.2.2:8032")).isFalse();
    assertThat(client.isSameCluster("192.0.2.1:8032")).isTrue();
  }

  @Test
  void highAvailabilityIdsAndTheirOrderDoNotMatter() throws IOException {
    ResourceManagerClient client =
        createClient(
            "ha.enabled=true", "ha.rm-ids=a,b", "hostname.a=192.0.2.1", "hostname.b=192.0.2.2");
    ResourceManagerClient reordered =
        createClient(
            "ha.enabled=true",
            "ha.rm-ids=y,x",
            "address.y=192.0.2.2:8032",
            "address.x=192.0.2.1:8032");

    assertThat(reordered.getClusterName()).isEqualTo(client.getClusterName());
    assertThat(createClient("hostname=192.0.2.2").isSameCluster(client.getClusterName())).isTrue();
    assertThat(client.isSameCluster("0.0.0.0:8032")).isFalse();
  }

  @Test
  void equalClusterIdDoesNotImplySameCluster() throws IOException {
    ResourceManagerClient first = createClient("cluster-id=yarn-cluster", "hostname=192.0.2.1");
    ResourceManagerClient second = createClient("cluster-id=yarn-cluster", "hostname=192.0.2.2");

    assertThat(first.getLegacyName()).isEqualTo("yarn-cluster");
    assertThat(first.isSameCluster(second.getClusterName())).isFalse();
    assertThat(first.isSameCluster("yarn-cluster")).isFalse();
  }

  private ResourceManagerClient createClient(String... settings) throws IOException {
    TestingContexts.writeFiles(directory, "yarn-site.xml", "<configuration/>");
    List<JobSpec.Option> options =
        Stream.of(settings)
            .map(setting -> setting.split("=", 2))
            .map(pair ->
                JobSpec.Option.conf("spark.hadoop.yarn.resourcemanager." + pair[0], pair[1]))
            .toList();
    try (HadoopConnection connection =
        HadoopConnection.open(
            SiteConfiguration.loadFromHost(
                TestingContexts.create(directory).withVariable("HADOOP_CONF_DIR", directory),
                options))) {
      return connection.getResourceManager();
    }
  }
}
