package dev.bobbin.sandbox.daemon;

import java.io.IOException;
import java.util.Map;
import java.util.Set;
import javax.servlet.Filter;
import javax.servlet.FilterChain;
import javax.servlet.FilterConfig;
import javax.servlet.ServletException;
import javax.servlet.ServletRequest;
import javax.servlet.ServletResponse;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.http.FilterContainer;
import org.apache.hadoop.http.FilterInitializer;

/** Applies {@link SameOriginPolicy} to each of Hadoop's Jetty servers. */
public final class SameOriginFilter implements Filter {
  private SameOriginPolicy policy = new SameOriginPolicy(Set.of());

  /** Named in {@code hadoop.http.filter.initializers}. */
  public static final class Initializer extends FilterInitializer {
    @Override
    public void initFilter(FilterContainer container, Configuration configuration) {
      String key = SameOriginPolicy.ADDRESSES_KEY;
      container.addGlobalFilter(
          "browser", SameOriginFilter.class.getName(), Map.of(key, configuration.get(key)));
    }
  }

  @Override
  public void init(FilterConfig config) {
    policy =
        new SameOriginPolicy(
            Set.of(config.getInitParameter(SameOriginPolicy.ADDRESSES_KEY).split(",")));
  }

  @Override
  public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
      throws IOException, ServletException {
    if (policy.isAllowed(((HttpServletRequest) request)::getHeader)) {
      chain.doFilter(request, response);
    } else {
      ((HttpServletResponse) response)
          .sendError(HttpServletResponse.SC_FORBIDDEN, SameOriginPolicy.REJECTION_MESSAGE);
    }
  }

  @Override
  public void destroy() {}
}
