import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;

/**
 * Each word's count by day, in Kafka Streams. Prints the events and the CPU-seconds. Arguments: brokers, topic, events,
 * and a folder for the state.
 *
 * <p>It is tuned for speed alone: JSON is read as a stream, and words are summed in memory before they are
 * repartitioned, although a crash would lose those sums. It applies no cookie rule and scores nothing.
 */
public class WordCount {
    static final int EVENTS_A_BLOCK = 250_000;
    static final int DAY_CHARACTERS = "2011-10-04".length();
    static final JsonFactory JSON = new JsonFactory();
    static final LongAdder events = new LongAdder(), wordsOnTheWay = new LongAdder();

    static class SumBlocks extends ContextualProcessor<byte[], byte[], String, Long> {
        final Map<String, Map<String, long[]>> days = new HashMap<>();
        long inBlock, atLastLook;

        public void init(ProcessorContext<String, Long> context) {
            super.init(context);
            context.schedule(Duration.ofSeconds(5), PunctuationType.WALL_CLOCK_TIME, now -> {
                if (inBlock == atLastLook) flush();
                atLastLook = inBlock;
            });
        }

        public void process(Record<byte[], byte[]> record) {
            String day = null, query = null;
            try (JsonParser parser = JSON.createParser(record.value())) {
                parser.nextToken();
                for (String name; (name = parser.nextFieldName()) != null; ) {
                    parser.nextToken();
                    if (name.equals("query")) query = parser.getText().toLowerCase(Locale.ROOT);
                    if (name.equals("timestamp")) day = parser.getText().substring(0, DAY_CHARACTERS);
                }
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
            if (query == null) return;
            Map<String, long[]> counts = days.computeIfAbsent(day, key -> new HashMap<>());
            for (String word : query.split(" ")) counts.computeIfAbsent(word, key -> new long[1])[0]++;
            if (++inBlock == EVENTS_A_BLOCK) flush();
        }

        void flush() {
            days.forEach((day, counts) -> counts.forEach((word, count) -> {
                wordsOnTheWay.add(count[0]);
                context().forward(new Record<>(day + word, count[0], context().currentSystemTimeMs()));
            }));
            days.clear();
            events.add(inBlock);
            inBlock = 0;
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        StreamsBuilder builder = new StreamsBuilder();
        builder.stream(arguments[1], Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
            .process(SumBlocks::new)
            .repartition(Repartitioned.with(Serdes.String(), Serdes.Long()))
            .peek((word, count) -> wordsOnTheWay.add(-count))
            .groupByKey()
            .reduce(Long::sum, Materialized.with(Serdes.String(), Serdes.Long()));
        Properties settings = new Properties();
        settings.putAll(Map.of(
            "bootstrap.servers", arguments[0],
            "application.id", "count-" + arguments[1],
            "state.dir", arguments[3],
            "statestore.cache.max.bytes", 512L << 20,
            "max.poll.records", 10_000,
            "producer.batch.size", 512 << 10));
        try (KafkaStreams streams = new KafkaStreams(builder.build(), settings)) {
            streams.start();
            while (events.sum() < Long.parseLong(arguments[2]) || wordsOnTheWay.sum() > 0) Thread.sleep(200);
        }
        Duration used = ProcessHandle.current().info().totalCpuDuration().orElseThrow();
        System.out.println(events.sum() + " " + used.toMillis() / 1000.0);
    }
}
