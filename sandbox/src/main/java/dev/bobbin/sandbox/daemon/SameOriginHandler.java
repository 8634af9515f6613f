package dev.bobbin.sandbox.daemon;

import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.ReferenceCountUtil;
import org.apache.hadoop.conf.Configuration;

/**
 * Applies {@link SameOriginPolicy} to the DataNode's Netty server, which otherwise serves files to
 * any origin. The DataNode finds the factory method and the constructor by reflection.
 */
@ChannelHandler.Sharable
public final class SameOriginHandler extends ChannelInboundHandlerAdapter {
  private final SameOriginPolicy policy;

  public SameOriginHandler(SameOriginPolicy policy) {
    this.policy = policy;
  }

  public static SameOriginPolicy initializeState(Configuration configuration) {
    return SameOriginPolicy.of(configuration);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The listener closes the channel either way.
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (message instanceof HttpRequest request && !policy.isAllowed(request.headers()::get)) {
      ReferenceCountUtil.release(message);
      context
          .writeAndFlush(
              new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.FORBIDDEN))
          .addListener(ChannelFutureListener.CLOSE);
    } else {
      context.fireChannelRead(message);
    }
  }
}
