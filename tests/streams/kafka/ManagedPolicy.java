import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Like a managed cluster, it lets users choose only a few of a topic's settings. */
public class ManagedPolicy implements CreateTopicPolicy {
    private static final Set<String> ALLOWED = Set.of("cleanup.policy", "retention.ms", "max.message.bytes");

    public void validate(RequestMetadata request) {
        if (!request.topic().startsWith("__") && !ALLOWED.containsAll(request.configs().keySet())) {
            throw new PolicyViolationException("Only " + ALLOWED + " may be set.");
        }
    }

    public void configure(Map<String, ?> configs) {}

    public void close() {}
}
