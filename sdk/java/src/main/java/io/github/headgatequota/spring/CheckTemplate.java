package io.github.headgatequota.spring;

import io.github.headgatequota.Check;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.Expression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/** One method's annotation, with its expressions parsed. */
final class CheckTemplate {
    private static final SpelExpressionParser PARSER = new SpelExpressionParser();

    private final String[] names;
    private final String endpoint;
    private final Expression user;
    private final Expression ip;
    private final Expression attrs;
    private final Expression cost;

    CheckTemplate(Method method) {
        RateLimit limit = AnnotationUtils.findAnnotation(method, RateLimit.class);
        names = new DefaultParameterNameDiscoverer().getParameterNames(method);
        endpoint = limit.endpoint().isEmpty()
            ? method.getDeclaringClass().getSimpleName() + "." + method.getName() : limit.endpoint();
        user = parse(limit.user());
        ip = parse(limit.ip());
        attrs = parse(limit.attrs());
        cost = parse(limit.cost());
    }

    Check fill(Object[] arguments, BeanFactory beans) {
        EvaluationContext context = context(arguments, beans);
        Check check = Check.create().endpoint(endpoint)
            .user(text(user.getValue(context))).ip(text(ip.getValue(context)));
        Map<?, ?> values = attrs.getValue(context, Map.class);
        if (values != null) {
            for (Map.Entry<?, ?> attr : values.entrySet()) {
                check = check.attr(text(attr.getKey()), text(attr.getValue()));
            }
        }
        Long amount = cost.getValue(context, Long.class);
        return amount == null ? check : check.cost(amount);
    }

    private EvaluationContext context(Object[] arguments, BeanFactory beans) {
        Map<String, Object> variables = new HashMap<>();
        for (int i = 0; i < arguments.length; i++) {
            variables.put("p" + i, arguments[i]);
            variables.put(names == null ? "p" + i : names[i], arguments[i]);
        }
        StandardEvaluationContext context = new StandardEvaluationContext() {
            // SpEL takes an unknown name for null, and a check without a user skips the rules by user.
            @Override
            public Object lookupVariable(String name) {
                if (!variables.containsKey(name)) {
                    throw new IllegalStateException("@RateLimit on " + endpoint + " knows no #" + name
                        + "; check its spelling, and compile with -parameters");
                }
                return variables.get(name);
            }
        };
        context.setBeanResolver(new BeanFactoryResolver(beans));
        return context;
    }

    private static Expression parse(String expression) {
        return PARSER.parseExpression(expression.isEmpty() ? "null" : expression);
    }

    private static String text(Object value) {
        return Objects.toString(value, null);
    }
}
